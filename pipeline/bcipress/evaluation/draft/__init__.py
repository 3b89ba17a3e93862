"""`bcipress draft`: a commented study file for what a folder or a file holds."""
