"""Each module draws one page, and is listed in `medkg.dashboard.app`."""
