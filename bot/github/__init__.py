"""Everything that speaks GitHub. The only user of PyGithub."""
