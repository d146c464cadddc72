"""The fitted card: plain data that predicts, prints and saves itself."""
