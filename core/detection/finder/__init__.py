"""The face finder: a cascade proposes windows, and two regressors screen them and give each a rough shape."""
