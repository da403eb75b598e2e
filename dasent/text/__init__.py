"""Text normalization, stems and stop words, the sentiment lexicon, n-grams and TF-IDF."""
