"""`goesred-bot audit`: how many eval cases across an installation cannot fail. It only reads."""
