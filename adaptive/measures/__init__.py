"""What a study can measure. Each measure chooses trials and estimates one kind of target."""
