"""Keeping watch over an enforced purpose: reviews of recent traffic, drift, and the alerts that they raise."""
