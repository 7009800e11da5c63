"""What goes into a report: scores over time, telling answers, and what was felt."""
