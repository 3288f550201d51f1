"""Running a study with a goal: its budget, its looks at the answers, and the rounds that follow them."""
