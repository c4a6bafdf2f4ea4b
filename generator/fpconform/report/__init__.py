"""Reports for people and for other programs: HTML, JUnit, and the difference of two."""
