"""Naming models: types, plug-ins, specs and Weka's option strings."""
