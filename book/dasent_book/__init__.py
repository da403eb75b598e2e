"""What only this book needs: the paper's claims, the audit, the experiments, and single chapters' exhibits."""
