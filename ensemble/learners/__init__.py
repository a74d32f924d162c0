"""The base learners, and the class that they and plug-ins may build on."""
