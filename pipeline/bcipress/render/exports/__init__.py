"""The files of a site that are for programs: data, feeds and citations."""
