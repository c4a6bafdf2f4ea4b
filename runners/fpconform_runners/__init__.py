"""The built-in backends. They use only the public names of fpconform, as a vendor's would."""
