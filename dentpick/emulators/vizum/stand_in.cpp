// A stand-in for libVzNLDetect.so, written from the SDK's public names and layouts. It holds no vendor code.
// Each call goes to the emulator whose loopback port is in the file `port` beside this library.
#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

namespace {

using Bool = unsigned char;
constexpr int UNSPECIFIED = -1, BAD_ARGUMENT = -59998, BAD_HANDLE = -59995, OFFLINE = -79996;

struct Info {
    uint32_t size;
    int32_t type;
    char name[64], address[16], mac[18], guid[64], id[64], description[256];
    Bool valid;
};
static_assert(sizeof(Info) == 492 && offsetof(Info, address) == 72 && offsetof(Info, id) == 170);

// The emulator takes the camera to be in use while this connection lasts, so a killed client frees it.
struct Camera {
    int connection;
};

struct Reply {
    int code = OFFLINE;
    int value = 0;
    std::string data;
};

std::atomic<bool> initialised;

int connect_to_emulator() {
    Dl_info self;
    dladdr(&initialised, &self);
    std::string path = self.dli_fname;
    unsigned short port = 0;
    if (FILE* file = fopen((path.substr(0, path.rfind('/')) + "/port").c_str(), "re")) {
        if (fscanf(file, "%hu", &port) != 1) port = 0;
        fclose(file);
    }
    if (!port) return -1;
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(connection, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return connection;
    close(connection);
    return -1;
}

bool receive(int connection, void* buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(recv(connection, static_cast<char*>(buffer) + done, size - done, 0));
        if (count <= 0) return false;
        done += count;
    }
    return true;
}

// Sends a line with the function's name and one number. Gets a code, a value, a size and so many bytes.
Reply exchange(int connection, const char* function, int argument) {
    std::string line = std::string(function) + " " + std::to_string(argument) + "\n";
    int32_t head[3];
    if (send(connection, line.data(), line.size(), MSG_NOSIGNAL) < 0) return {};
    if (!receive(connection, head, sizeof head)) return {};
    Reply reply{head[0], head[1], std::string(head[2], '\0')};
    return receive(connection, reply.data.data(), reply.data.size()) ? reply : Reply{};
}

Reply call(const char* function, int argument = 0) {
    if (!initialised) return {UNSPECIFIED};
    int connection = connect_to_emulator();
    Reply reply = exchange(connection, function, argument);
    close(connection);
    return reply;
}

Reply call(Camera* camera, const char* function, int argument = 0) {
    return camera ? call(function, argument) : Reply{BAD_HANDLE};
}

// Only the lowest byte is the answer. The litter above it shows up a caller that reads an int.
int answer(const Reply& reply, int* error) {
    if (error) *error = reply.code;
    return 0x5A5A5A00 | reply.value;
}

}  // namespace

extern "C" {

int VzNL_Init(const uint32_t* parameters) {
    if (!parameters) return BAD_ARGUMENT;
    return initialised.exchange(true) ? UNSPECIFIED : call(__func__).code;
}

void VzNL_Destroy() {
    call(__func__);
    initialised = false;
}

int VzNL_GetErrorInfo(int code, char text[256]) {
    snprintf(text, 256, "emulated fault %d", code);
    return 0;
}

int VzNL_ResearchDevice(unsigned flags) { return call(__func__, flags).code; }

int VzNL_GetEyeCBDeviceInfo(Info* found, int* count) {
    if (!count) return BAD_ARGUMENT;
    Reply reply = call(__func__);
    if (found && reply.value) {
        if (*count < 1) return BAD_ARGUMENT;
        *found = Info{sizeof(Info)};
        sscanf(reply.data.c_str(), "%15s %63s %hhu", found->address, found->id, &found->valid);
    }
    *count = reply.value;
    return reply.code;
}

int VzNL_BindEthernetEye(const Info* info) { return info ? call(__func__).code : BAD_ARGUMENT; }

Camera* VzNL_OpenDevice(const Info* info, const void* parameters, int* error) {
    int connection = connect_to_emulator(), code = BAD_ARGUMENT;
    if (info && parameters) code = initialised ? exchange(connection, __func__, info->valid).code : UNSPECIFIED;
    if (error) *error = code;
    if (!code) return new Camera{connection};
    close(connection);
    return nullptr;
}

int VzNL_CloseDevice(Camera* camera) {
    int code = call(camera, __func__).code;
    if (camera) close(camera->connection);
    delete camera;
    return code;
}

int VzNL_IsSupportRGBCamera(Camera* camera, int* error) { return answer(call(camera, __func__), error); }
int VzNL_IsEnableRGB(Camera* camera, int* error) { return answer(call(camera, __func__), error); }
int VzNL_IsSupportSwingMotor(Camera* camera, int* error) { return answer(call(camera, __func__), error); }
int VzNL_IsSupportCoverCamera(Camera* camera, int* error) { return answer(call(camera, __func__), error); }
int VzNL_EnableRGB(Camera* camera, Bool on) { return call(camera, __func__, on).code; }
int VzNL_SetTriggerMode(Camera* camera, unsigned mode) { return call(camera, __func__, mode).code; }
int VzNL_EnableCalibROI(Camera* camera, Bool on) { return call(camera, __func__, on).code; }
int VzNL_EnableSwingMotor(Camera* camera, Bool on) { return call(camera, __func__, on).code; }
int VzNL_SetSwingScanMode(Camera* camera, int mode) { return call(camera, __func__, mode).code; }
int VzNL_RotateSwingToStartPos(Camera* camera) { return call(camera, __func__).code; }
int VzNL_CoverCamera(Camera* camera, Bool covered) { return call(camera, __func__, covered).code; }
int VzNL_BeginDetectLaser(Camera* camera) { return call(camera, __func__).code; }
void VzNL_EndDetectLaser(Camera* camera) { call(camera, __func__); }

int VzNL_PointCloudSnapShort(Camera* camera, int type, unsigned flip, Bool map_to_rgb, Bool clip, void** image,
                             unsigned* count, void** points) {
    // No public log shows what a flipped, mapped or clipped sweep looks like.
    if (!image || !count || !points || flip || map_to_rgb || clip) return BAD_ARGUMENT;
    Reply reply = call(camera, __func__, type);
    *image = *points = nullptr;
    *count = reply.value;
    if (!reply.code) *points = memcpy(malloc(reply.data.size() + 1), reply.data.data(), reply.data.size());
    return reply.code;
}

int VzNL_ReleasePointCloudSnapShortResult(void** image, void** points) {
    if (!image || !points || !*points) return BAD_ARGUMENT;
    free(*points);
    *points = nullptr;
    return call(__func__).code;
}

}  // extern "C"
