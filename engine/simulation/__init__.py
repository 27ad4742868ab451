"""Simulated files with known truth. Named so as not to hide the public function `engine.simulate`."""
