"""The latent-class models of Winkler (2002)."""
