"""Neural networks: frozen encoders as features, and adaptation as a model.

`settings` and what it imports load without PyTorch. The rest is imported when a study uses it.
"""
