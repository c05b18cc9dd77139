extends: demo:nothing
