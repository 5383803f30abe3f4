FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/opt/evalsite UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /source
# The dependencies first, so that a change to the code does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home --home-dir /data evalsite
COPY --from=build /opt/evalsite /opt/evalsite
ENV PATH=/opt/evalsite/bin:$PATH EVALSITE_HOME=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
# It asks the server itself, whatever HTTP_PROXY says.
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8000/healthz', trust_env=False).raise_for_status()"]
# Every command migrates the database before it starts, one process at a time.
CMD ["evalsite", "serve", "--host", "0.0.0.0"]
