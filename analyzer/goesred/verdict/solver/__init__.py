"""Satisfiability of formulas over answers: a decision diagram for the boolean structure, and a theory per atom."""
