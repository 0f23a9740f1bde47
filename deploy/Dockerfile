# From the repository's root:  docker build --file deploy/Dockerfile --tag goesred .
FROM python:3.15-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/uv \
 && /opt/uv/bin/pip install --no-cache-dir uv==0.14.1 \
 && UV_PROJECT_ENVIRONMENT=/opt/goesred /opt/uv/bin/uv sync --frozen --no-dev --no-editable --compile-bytecode

FROM python:3.15-slim
RUN useradd --uid 10001 --no-create-home goesred && install -d -o goesred -g goesred -m 0700 /data
COPY --from=build /opt/goesred /opt/goesred
ENV PATH=/opt/goesred/bin:$PATH GOESRED_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s --timeout=5s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
ENTRYPOINT ["goesred-bot"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
