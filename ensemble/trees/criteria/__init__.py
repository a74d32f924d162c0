"""What a split costs."""
