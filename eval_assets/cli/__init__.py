"""The eval-assets command."""
