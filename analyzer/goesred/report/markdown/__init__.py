"""The sections of the Markdown report. The app's check summary and conversation comment are composed of them."""
