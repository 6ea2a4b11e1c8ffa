# Sensors whose output rises for a magnet.
sensor: { active: high, output: push-pull }
