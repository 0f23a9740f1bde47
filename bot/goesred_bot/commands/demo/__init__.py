"""`goesred-bot demo`: the real server reviews a pull request on the sandbox, without credentials or a network."""
