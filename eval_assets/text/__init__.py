"""Text comparison for Chinese and English."""
