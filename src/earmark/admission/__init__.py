"""Events, workflows, jobs and schedules: whether work should start, and whether it still may."""
