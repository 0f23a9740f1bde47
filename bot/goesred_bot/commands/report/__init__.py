"""`goesred-bot report`: what the app has caught, from the history in its database."""
