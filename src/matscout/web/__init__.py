"""The page and the JSON API that `matscout serve` opens."""
