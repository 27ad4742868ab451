"""The work of clerks and their supervisors."""
