FROM python:3.11-slim

# The default torch has CUDA in it, so one image serves the app and both refresh jobs.
COPY pyproject.toml constraints.txt README.md /source/
COPY medgraph /source/medgraph
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source

RUN useradd --create-home medgraph && install -d -o medgraph /workspace /home/medgraph/.cache
USER medgraph
ENV MEDGRAPH_WORKSPACE=/workspace
EXPOSE 8501
ENTRYPOINT ["medgraph"]
CMD ["app", "--host", "0.0.0.0", "--port", "8501"]
