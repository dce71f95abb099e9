"""From the config to the settings of each model and study."""
