"""From sealed predictions and the truth to means, intervals and contrasts."""
