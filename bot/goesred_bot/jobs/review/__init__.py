"""The review job: one head of a pull request, or a merge group, from its event to the published result."""
