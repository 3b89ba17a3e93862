"""Neural networks: frozen encoders as features, and adaptation as a model.

`settings`, `catalogue` and `weights` import without PyTorch. The rest is imported when a study uses it.
"""
