"""Reviews a change. It calls neither GitHub nor the database."""
