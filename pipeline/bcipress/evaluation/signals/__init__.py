"""From one recording to its trials and their features."""
