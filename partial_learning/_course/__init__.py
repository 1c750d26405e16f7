"""The editions of the course, and the check of a computer."""
