"""The study file: it joins each stage's settings, and checks them together."""
