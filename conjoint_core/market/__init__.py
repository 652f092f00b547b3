"""The market simulator. `docs/simulator.md` has its definitions."""
