"""Study → trials → features → folds → sealed predictions → scores → release."""
