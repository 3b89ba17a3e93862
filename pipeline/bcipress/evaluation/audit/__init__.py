"""A second implementation on scikit-learn and SciPy, which shares no scoring code with the first."""
