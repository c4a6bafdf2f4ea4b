"""Where a case's wrong results lie, as grids for the HTML report."""
