"""Write a first spec for `init`: survey a file, guess its roles, outline the spec and fit its bounds."""
