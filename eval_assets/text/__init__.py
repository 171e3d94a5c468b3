"""Text comparison for Chinese and English. Standard library only."""
