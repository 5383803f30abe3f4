"""Files that are brought in: recorded results as runs, and cases as datasets. Large ones go to a worker."""
