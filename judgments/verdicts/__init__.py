"""Work judged against written requirements, and the decision to rely on that."""
