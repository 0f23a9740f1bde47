"""The model of GitHub: git objects, installations, repositories, pull requests, and user actions on them."""
