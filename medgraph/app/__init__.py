"""The Streamlit app. It calls only the public API."""
