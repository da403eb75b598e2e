"""Building the book: as a website, a PDF or a students' edition."""
